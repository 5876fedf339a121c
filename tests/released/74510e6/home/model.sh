echo call >>../home/calls
case $(cat) in
*"You write an extractor"*) cat ../home/code.md ;;
*) echo '{"mood": "calm"}' ;;
esac
