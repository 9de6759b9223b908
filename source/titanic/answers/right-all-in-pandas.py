# One class of the student's own, in pandas, with no scikit-learn step inside.
# %% q7
class Prepare:
    def fit(self, table, labels=None):
        self.fill = {name: table[name].mode()[0] for name in table}
        self.levels = {name: sorted(table[name].dropna().unique()) for name in ["Pclass", "Sex", "Embarked"]}
        numbers = self.numbers(table)
        self.centre, self.spread = numbers.mean(), numbers.std()
        return self

    def numbers(self, table):
        return table.fillna(self.fill)[["Age", "SibSp", "Parch", "Fare"]].eval("Fare = log1p(Fare)")

    def transform(self, table):
        result = (self.numbers(table) - self.centre) / self.spread
        for name, levels in self.levels.items():
            for level in levels:
                result[f"{name}={level}"] = table[name].fillna(self.fill[name]) == level
        return result


preprocess = Prepare().fit(X_train)
X_train_ready, X_test_ready = map(preprocess.transform, (X_train, X_test))
