"""A study's tables and figures: `results` reads the runs, `content` describes the report, and `writing` writes it."""
