"""Where does a reading cross a target?"""
