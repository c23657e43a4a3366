import pyarrow as pa
import pyarrow.compute as pc

EMAIL = r"[\w.+-]+@[\w-]+(\.[\w-]+)+"


def mask_emails(batch: pa.RecordBatch) -> pa.RecordBatch:
    masked = pc.replace_substring_regex(batch["text"], EMAIL, "<email>")
    return batch.set_column(batch.schema.get_field_index("text"), "text", masked)
