"""What each `World` setting does to a MuJoCo model."""
