# The split is a sample, so it can't be pinned like train_test_split.
# %% split
X, y = passengers[["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]], passengers["Survived"]
chosen = passengers.groupby("Survived").sample(frac=0.8, random_state=1).index
X_train, y_train, X_test, y_test = X.loc[chosen], y.loc[chosen], X.drop(chosen), y.drop(chosen)
