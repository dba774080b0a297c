"""The two ways in which parcels travel between hosts: gRPC, and memory for simulations."""
