"""What a campaign costs, and paying for it through Prolific."""
