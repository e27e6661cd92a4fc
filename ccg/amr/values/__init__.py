"""Value phrases, such as amounts and dates: read by rule, and parsed as one word each."""
