"""The rules that read English as programs."""
