"""What the API takes and gives."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt

MOST_HITS = 1000
MOST_QUERIES = 1000
MOST_BATCH_HITS = 20_000
MOST_DOCUMENTS = 10_000
LONGEST_FILTER = 20_000  # characters in a body
LONGEST_QUERY = 2000  # characters in a URL, of which the HTTP parser takes 64 KB

Mode = Literal["keyword", "semantic", "hybrid"]
Text = Annotated[str, Field(max_length=LONGEST_QUERY)]
Most = Annotated[int, Field(ge=1, le=MOST_HITS, description="The most hits.")]
Filter = Annotated[Text, Field(description="Such as `year >= 2020`, or the same as a JSON object.")]
Syntax = Annotated[bool, Field(description='Read "phrases", +required, -excluded and prefix*.')]
Rerank = Annotated[bool, Field(description="Use the server's reranker, if it has one.")]
Feedback = Annotated[bool | None, Field(description="Refine the query by its first hits.")]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Question(Strict):
    q: Text
    mode: Mode | None = None
    syntax: Syntax = False


class Search(Question):
    k: Most = 10
    where: Filter = ""
    complete: Annotated[bool, Field(description="Take an unfinished last word as a prefix.")] = (
        False
    )
    feedback: Feedback = None
    rerank: Rerank = True


class Batch(Strict):
    queries: Annotated[list[str], Field(max_length=MOST_QUERIES)]
    k: Most = 10
    mode: Mode | None = None
    where: str | dict[str, Any] | None = None
    syntax: Syntax = False
    feedback: Feedback = None
    rerank: Rerank = True


class Similar(Strict):
    id: str
    k: Most = 10
    where: Filter = ""


class Explain(Question):
    id: str
    feedback: Feedback = None


class Count(Question):
    q: Annotated[Text, Field(description="With none, all documents count.")] = ""
    where: Filter = ""
    field: Annotated[
        list[str], Field(max_length=16, description="By default, those that repeat.")
    ] = []
    most: Annotated[int, Field(ge=1, le=MOST_HITS, description="The most values of a field.")] = 10


class Ids(Strict):
    ids: Annotated[list[str | StrictInt], Field(max_length=MOST_DOCUMENTS)]


class Additions(Strict):
    documents: Annotated[
        list[str | dict[str, Any]],
        Field(
            max_length=MOST_DOCUMENTS,
            description="Strings, or objects with text, id, title and metadata.",
        ),
    ]
    split: Annotated[bool, Field(description="Cut long texts into passages.")] = False


class Place(BaseModel):
    heading: str | None
    page: int | None
    line: int | None


class Hit(Place):
    id: str
    score: float
    title: str
    metadata: dict[str, Any]
    file: str | None
    snippet: str
    highlights: Annotated[list[tuple[int, int]], Field(description="In the snippet's code points.")]


class Hits(BaseModel):
    hits: list[Hit]


class Found(Hits):
    query: Annotated[str, Field(description="As it was run, which `complete` may change.")]


class Results(BaseModel):
    results: list[Hits]


class Passage(Place):
    text: str


class Document(BaseModel):
    id: str
    title: str
    text: str
    metadata: dict[str, Any]
    passages: list[Passage]


class Value(BaseModel):
    value: bool | int | float | str | None
    count: int


class Facets(BaseModel):
    total: int
    fields: dict[str, list[Value]]


class Suggestion(BaseModel):
    suggestion: str | None


class Term(BaseModel):
    term: str
    score: float
    tf: int
    df: int
    idf: float


class Explanation(BaseModel):
    id: str
    score: float
    terms: list[Term]
    length: int
    mean_length: float
    is_admitted: bool
    similarity: float | None
    similarity_score: float


class Point(BaseModel):
    id: str
    label: str
    x: float
    y: float


class Points(BaseModel):
    points: list[Point]


class Info(BaseModel):
    name: str
    documents: int
    passages: int
    pending: int
    languages: dict[str, str]
    semantic: str | None
    modes: Annotated[list[Mode], Field(description="The default comes first.")]
    reranker: str | None
    writable: bool


class Health(BaseModel):
    status: Literal["ok"]


class Change(BaseModel):
    changed: int
    documents: int


class Failure(BaseModel):
    error: str
