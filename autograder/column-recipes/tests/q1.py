from otter.test_files import test_case

OK_FORMAT = False

name = "q1"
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
    success_message="After you hand in, hidden tests also check tables of other sizes.")
def test_q1_quick(env):
    """Small examples come out right"""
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

    table = np.array([[13.0, 5.0], [7.0, 5.0], [10.0, 6.0], [10.0, 4.0]])
    report(
        check_returns(env, "curvatures", [table], [0.5, 4.5], f"the table {table.tolist()}"),
        check_returns(env, "curvatures", [np.array([[1.0], [5.0]])], [4], "one column that holds 1 and 5"),
    )


@test_case(points=1, hidden=True)
def test_q1_other_tables(env):
    """The eigenvalues are right for other tables"""
    import numpy as np

    random = np.random.RandomState(1)
    for width in (2, 4, 1):
        table = random.normal(5, 3, (12, width)) @ random.normal(size=(width, width))
        checks.matches(
            titanic.answer(env, "curvatures").called(table),
            np.linalg.eigvalsh(np.atleast_2d(np.cov(table.T, bias=True))),
            tolerance=1e-5,
            hint="Centre each column, divide by the number of rows, and put the smallest first.",
        )
