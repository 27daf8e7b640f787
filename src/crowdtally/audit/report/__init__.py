"""The pages that give an audit's checked figures."""
