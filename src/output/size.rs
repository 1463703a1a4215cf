//! How much memory rows take.

use arrow_array::{Array, RecordBatch, cast::AsArray};
use arrow_schema::DataType;

/// About how many bytes the cells of a batch take.
pub fn stored_size(records: &RecordBatch) -> usize {
    records.columns().iter().map(|array| array_size(array)).sum()
}

/// Unlike Arrow's own measure, it counts only the items that a slice of lists still uses.
pub fn array_size(array: &dyn Array) -> usize {
    let used = |offsets: &[i32]| offsets[0] as usize..offsets[array.len()] as usize;
    let offset_bytes = size_of::<i32>() * array.len();
    match array.data_type() {
        DataType::Utf8 => offset_bytes + used(array.as_string::<i32>().value_offsets()).len(),
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            let items = used(lists.value_offsets());
            offset_bytes + array_size(&lists.values().slice(items.start, items.len()))
        }
        DataType::Struct(_) => array.as_struct().columns().iter().map(|member| array_size(member)).sum(),
        other => array.len() * other.primitive_width().unwrap_or(1),
    }
}
