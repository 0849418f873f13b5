"""Finding, counting and showing constructions in parsed sentences."""
