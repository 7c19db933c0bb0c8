"""Which version changed a failure rate or a measurement?"""
