"""Helpers that the tests of every tool share."""
