"""Simulated examples for `crowdtally demo`."""
