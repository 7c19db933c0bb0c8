"""Which item causes it?"""
