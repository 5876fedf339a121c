"""Stands in for the author's file in the interpreter that a model's extractors share.

It runs the script that the host passes in `TROMMEL_SCRIPT`, which can import only what is imported
here, as a component has no files.
"""

# ruff: noqa: F401

import __future__

import base64
import bisect
import calendar
import collections
import collections.abc
import contextlib
import csv
import dataclasses
import datetime
import decimal
import email.header
import email.utils
import enum
import fractions
import functools
import html
import html.parser
import ipaddress
import itertools
import json
import math
import operator
import os
import re
import shlex
import string
import sys
import textwrap
import types
import typing
import unicodedata
import urllib
import urllib.parse
import zoneinfo

import trommel_sdk

# Errors are blamed on lines of the module `guest`.
__name__ = "shared"


@functools.cache
def script() -> types.ModuleType:
    module = sys.modules["guest"] = types.ModuleType("guest")
    exec(compile(os.environ["TROMMEL_SCRIPT"], "guest.py", "exec"), module.__dict__)
    sys.modules["trommel_sdk._extractor"].export(module)
    return module


def extract(input: trommel_sdk.Input, out: trommel_sdk.Output) -> None:
    script().extract(input, out)
