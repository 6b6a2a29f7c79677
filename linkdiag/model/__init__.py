"""The vocabulary that every layer shares: needs, findings, fixes and reports."""
