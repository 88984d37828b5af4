from .data.paper_rats import fetch_paper_rats as fetch_paper_rats
from .data.subject import Dataset as Dataset
from .data.visits import read_visits as read_visits
from .errors import CogmazeError as CogmazeError
from .task.task import Task as Task
from .task.task import load_task as load_task

__version__: str
