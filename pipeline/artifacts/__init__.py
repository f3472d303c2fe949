"""What commands write: run folders, their publishing, and the fingerprints that tell whether they are fresh."""
