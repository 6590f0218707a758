"""Forms that turn part of a configuration into text and back. The validator does the judging."""
