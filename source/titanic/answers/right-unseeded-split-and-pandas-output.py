# The split has no seed, the index is the passenger's id, and every step returns a DataFrame.
# %% load
import sklearn

sklearn.set_config(transform_output="pandas")
passengers = pd.read_csv("data/titanic.csv", index_col="PassengerId")
# %% split
X, y = passengers[["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]], passengers["Survived"]
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25)
