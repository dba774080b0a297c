"""Scores on a graph that nobody holds (after Sakuma and Kobayashi; Arai and Sakuma).

Each node is a party that knows its own links. Its score stays under the trustees' key from the first
iteration to the last, and it learns only its own result. The nodes of one host, a pool, are played by one
coroutine, so they share messages and vectors.
"""
