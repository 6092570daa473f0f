use crate::output::Output;

pub(crate) fn run(output: Output) -> anyhow::Result<()> {
    let document = pothik_server::openapi_document();
    output.print(&document, format_args!("{document:#}"))
}
