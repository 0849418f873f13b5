"""The arc-hybrid transition parser. Its public part is its commands; see `bist` for the API."""
