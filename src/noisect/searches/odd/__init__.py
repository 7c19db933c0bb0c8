"""Which arm is the odd one?"""
