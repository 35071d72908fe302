"""Tables as blocks with changes, the steps that change them, and the workers that run the steps."""
