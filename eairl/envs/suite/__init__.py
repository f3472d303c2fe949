"""Tasks whose reward needs several inputs, and hand-written demonstrators for some of them."""
