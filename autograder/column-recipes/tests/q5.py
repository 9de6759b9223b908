from otter.test_files import test_case

OK_FORMAT = False

name = "q5"
points = 2

import numpy as np

from pipegrade import checks

titanic = checks.Task(
    "data/titanic.csv",
    target="Survived",
    features=["Pclass", "Name", "Sex", "Age", "SibSp", "Parch", "Ticket", "Fare", "Cabin", "Embarked"],
)
NUMBERS = ["Age", "SibSp", "Parch", "Fare"]
CATEGORIES = ["Sex", "Embarked"]


@test_case(points=0, hidden=False,
    success_message="After you hand in, hidden tests also check on other rows and labels that the numbers follow the ticket, and never a label of the row itself.")
def test_q5_quick(env):
    """Each row gets a number, and one with a ticket of its own gets the overall mean"""
    import warnings

    import numpy as np

    def report(*checks):
    	found = []
    	for check in checks:
    		with warnings.catch_warnings():
    			warnings.simplefilter("ignore")
    			try:
    				for message in check:
    					found.append(message)
    			except Exception as error:
    				found.append(error_text(error))
    	assert not found, "- " + "\n- ".join(dict.fromkeys(found))

    def error_text(error):
    	line = str(error).strip().split("\n")[0]
    	return line if type(error) is AssertionError else f"{type(error).__name__}: {line}"

    def defined(env, name):
    	assert env.get(name, Ellipsis) is not Ellipsis, f"Define {name} above, and run that cell."
    	return env[name]

    def called(env, name, *arguments):
    	function = defined(env, name)
    	try:
    		result = function(*arguments)
    	except Exception as error:
    		raise AssertionError(f"{name} fails on our example. {error_text(error)}") from None
    	assert result is not None and result is not Ellipsis, f"{name} returns nothing yet."
    	return result

    def check_lone_tickets(env, name):
        rows, labels = env["X_train"], env["y_train"]
        found = np.ravel(called(env, name, rows.copy(), labels.copy())).astype(float)
        assert found.size == len(rows), f"Return one number a row, not {found.size} for {len(rows)} rows."
        if not np.isfinite(found).all():
            yield "Some rows get NaN. What does a ticket with a single row get?"
        alone = ~rows["Ticket"].duplicated(keep=False).to_numpy()
        died, survived = (found[alone & (np.ravel(labels) == label)].mean() for label in (0, 1))
        if abs(survived - died) >= 0.03:
            yield (
                f"Of the passengers who share their ticket with nobody, survivors get {survived:.2f} and the "
                f"others {died:.2f}. Only their own labels can have told them apart."
            )
        elif abs(died - np.mean(labels)) >= 0.05:
            yield f"A passenger who shares their ticket with nobody gets {died:.2f}, and not the overall mean."

    report(check_lone_tickets(env, "encode_tickets"))


@test_case(points=0.5, hidden=True)
def test_q5_target(env):
    """The numbers follow the labels of the ticket, or else their overall mean"""
    checks.encodes_target(titanic.answer(env, "encode_tickets"), "Ticket")
    checks.falls_back_to_mean(titanic.answer(env, "encode_tickets"), "Ticket")


@test_case(points=1.5, hidden=True)
def test_q5_own_label(env):
    """No row's own label is in its number"""
    checks.encodes_target(titanic.answer(env, "encode_tickets"), "Ticket")
    checks.no_own_label(titanic.answer(env, "encode_tickets"), "Ticket")
