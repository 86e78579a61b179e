"""What the commands do, as functions of models and logs. `sekf_transfer` exports them."""
