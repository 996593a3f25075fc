"""What the measures along paths have in common."""
