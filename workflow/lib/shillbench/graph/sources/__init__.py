"""Read facts about items from RDF dumps, SPARQL endpoints and tables."""
