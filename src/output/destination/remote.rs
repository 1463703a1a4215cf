//! A file in a remote store. It is written to a temporary file here, and sent once it is whole.

use arrow_array::RecordBatch;

use super::{
    CommitOrder, Destination, Undo, earlier,
    staged::{StagedFile, also_an_input_error, folder_error},
};
use crate::{
    Error, Progress, Result,
    files::{
        Source,
        remote::{PendingUpload, Service, Url},
    },
    output::{
        format::{ByteWriter, Format},
        pool::WriterPool,
        spec::OutputSpec,
    },
};

pub struct RemoteFile {
    // Fields drop in this order, so the temporary file is closed before it is removed.
    writer: ByteWriter,
    transfer: Transfer,
}

impl RemoteFile {
    pub fn open(url: &Url, format: Format, spec: &OutputSpec, inputs: &[Source]) -> Result<RemoteFile> {
        check_writable(url, inputs)?;
        let (file, local) = StagedFile::temporary()?;
        let writer = ByteWriter::new(format, spec, Box::new(file), local.folder())?;
        Ok(RemoteFile { writer, transfer: Transfer::new(url, local) })
    }
}

impl Destination for RemoteFile {
    fn name(&self) -> String {
        self.transfer.url.to_string()
    }

    fn commit_order(&self) -> Option<CommitOrder> {
        Some(self.transfer.commit_order())
    }

    fn write(&mut self, table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()> {
        self.writer.write(table, records, pool)
    }

    fn finish(&mut self, pool: &WriterPool) -> Result<Vec<Error>> {
        self.writer.finish(pool)
    }

    fn upload(&mut self, progress: &Progress) -> Result<()> {
        self.transfer.upload(progress)
    }

    fn commit(&mut self, _others_follow: bool) -> Result<Option<Undo>> {
        self.transfer.commit()?;
        Ok(None)
    }
}

/// A temporary file on its way to a URL. Dropping it takes back an upload that has not been committed.
pub struct Transfer {
    pub url: Url,
    upload: Option<PendingUpload>,
    /// It stays after the upload, since some stores read it only at the commit.
    pub local: StagedFile,
}

impl Transfer {
    pub fn new(url: &Url, local: StagedFile) -> Transfer {
        Transfer { url: url.clone(), upload: None, local }
    }

    /// The stores with the most left to send at the commit are the likeliest to fail, and go first.
    pub fn commit_order(&self) -> CommitOrder {
        let rank = match self.url.service {
            Service::Databricks => 0,
            Service::SharePoint | Service::OneDrive => 1,
            _ => 2,
        };
        CommitOrder::Remote { rank }
    }

    /// Sends as much as can be sent without the file showing.
    pub fn upload(&mut self, progress: &Progress) -> Result<()> {
        self.upload = Some(PendingUpload::send(&self.local.hidden_path, &self.url, progress)?);
        Ok(())
    }

    pub fn commit(&self) -> Result<()> {
        self.upload.as_ref().expect("the upload comes before the commit").commit()
    }
}

/// Checks what can be told from a URL's spelling.
pub fn check_url(text: &str) -> Result<()> {
    let url = Url::parse(text)?;
    if url.service == Service::Https {
        return Err(Error::new("a web address can only be read").remedy("Write to a file or to a store.").in_file(url));
    }
    if url.name().is_empty() {
        return Err(folder_error().in_file(url));
    }
    Ok(())
}

/// Asks the store, so that a missing credential or a wrong path shows before the run and not after it.
pub fn check_writable(url: &Url, inputs: &[Source]) -> Result<()> {
    if earlier::find(url)?.is_some_and(|found| found.entry.is_folder) {
        return Err(folder_error());
    }
    input_at(url, inputs).map_or(Ok(()), |input| Err(also_an_input_error(input)))
}

/// The input that is at this URL. It may also be a member of an archive there, as in `s3://b/a.zip/orders.xml`.
pub fn input_at<'a>(url: &Url, inputs: &'a [Source]) -> Option<&'a Source> {
    let name = url.to_string();
    inputs
        .iter()
        .find(|input| input.name.strip_prefix(&name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
}
