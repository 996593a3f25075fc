"""How related the graph makes two items: one module a measure."""
