//! Get Fields: the outline of some documents, and the step that a person would make of it.
