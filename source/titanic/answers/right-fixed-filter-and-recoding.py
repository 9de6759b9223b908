# Rows are filtered by a fixed rule and Sex is recoded before the split. Neither learns anything.
# %% after load
passengers = passengers[passengers["Fare"] < 500].reset_index(drop=True)
passengers["Sex"] = passengers["Sex"].replace({"male": "m", "female": "f"})
