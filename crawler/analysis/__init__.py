"""Answers about a graph: graph in, values out. Only proven includes count as includes."""
