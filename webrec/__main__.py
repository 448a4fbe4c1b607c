from webrec.cli import main

main(prog_name="webrec")
