from otter.test_files import test_case

OK_FORMAT = False

name = "q6"
points = 1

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
    success_message="After you hand in, hidden tests also check other passengers, and other k.")
def test_q6_quick(env):
    """The example comes out right"""
    import contextlib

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

    def is_near(value, wanted, tolerance=0.0001):
    	with contextlib.suppress(Exception):
    		return bool(abs(np.reshape(value, np.shape(wanted)) - wanted).max() <= tolerance)
    	return False

    def called(env, name, *arguments):
    	function = defined(env, name)
    	try:
    		result = function(*arguments)
    	except Exception as error:
    		raise AssertionError(f"{name} fails on our example. {error_text(error)}") from None
    	assert result is not None and result is not Ellipsis, f"{name} returns nothing yet."
    	return result

    def check_returns(env, name, arguments, wanted, example):
    	found = called(env, name, *arguments)
    	if isinstance(found, dict):
    		found = list(found.values())
    	if isinstance(wanted, str):
    		if not isinstance(found, str) or found != wanted:
    			yield f"For {example}, {name} should give {wanted!r}, not {found!r}."
    	elif not is_near(found, wanted):
    		yield f"For {example}, {name} should give {wanted}, not {np.squeeze(np.asarray(found))}."

    fares, ages = np.array([7.93, 7.25, 53.10, 71.28]), np.array([26.0, 22.0, 35.0, 38.0])
    report(
        check_returns(env, "nearest_age", [8.46, fares.copy(), ages.copy(), 2], 24, "a fare of 8.46 and k = 2"),
        check_returns(env, "nearest_age", [55.0, fares, ages, 1], 35, "a fare of 55 and k = 1"),
    )


@test_case(points=1, hidden=True)
def test_q6_other_passengers(env):
    """The age is right for other passengers, and other k"""
    import numpy as np

    random = np.random.RandomState(6)
    fares, ages = random.uniform(5, 100, 30).round(2), random.uniform(1, 70, 30).round()
    for fare, k in [(41.5, 3), (88.0, 1), (17.0, 7)]:
        nearest = np.argsort(abs(fares - fare))[:k]
        checks.matches(
            titanic.answer(env, "nearest_age").called(fare, fares, ages, k),
            ages[nearest].mean(),
            hint="A fare can be near from above or from below. Take the mean of exactly `k` ages.",
        )
