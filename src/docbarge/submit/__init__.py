"""Launching jobs on a cluster, and shipping code and secrets to them."""
