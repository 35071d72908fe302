"""Rule files in, a checked model of matchers, expressions and actions out."""
