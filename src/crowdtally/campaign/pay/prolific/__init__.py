"""Recruiting and paying on Prolific: drafting a study, reviewing its submissions, and bonuses."""
