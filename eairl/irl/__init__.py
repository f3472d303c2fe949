"""Learning from demonstrations: one small file a method, and one shared adversarial loop."""
