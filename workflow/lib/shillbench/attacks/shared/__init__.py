"""What all attacks go through: budget, filler pools, checks, obfuscation and storage."""
