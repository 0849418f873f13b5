"""The first-order graph parser. Its public part is its commands; see `bist` for the API."""
