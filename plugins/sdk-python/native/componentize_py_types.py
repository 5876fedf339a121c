"""Stands in for componentize-py's module outside the sandbox."""


class Err(Exception):
    value: str
