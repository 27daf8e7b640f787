"""What a screening hands on: its records, its flow diagram and its methods paragraph."""
