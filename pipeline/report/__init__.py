"""A study's tables and figures: `outcomes` reads the runs, `content` describes the report, and `writing` writes it."""
