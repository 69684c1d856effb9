"""Jinja2 templates for every file that nttgen writes."""
