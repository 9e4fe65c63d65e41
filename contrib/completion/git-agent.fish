# fish's completion for git hands `git agent` on to the completion for git-agent.

function __git_agent_complete
    set -l words (commandline -opc)
    set -l token (commandline -ct)
    if not set -q words[2]
        git agent --git-completion-helper
        return
    end
    set -l options (git agent $words[2] --git-completion-helper 2>/dev/null | string split -n ' ')
    if contains -- "$words[-1]=" $options
        __fish_complete_path $token
    else if string match -q -- '-*' $token
        string trim -r -c = -- $options
    else
        switch $words[2]
            case policy
                set -q words[3]; or printf '%s\n' init check explain report
            case fetch
                git remote 2>/dev/null
                __fish_complete_path $token
            case show diff log apply resume wait stop open shell audit report publish drop
                git for-each-ref --format='%(refname)' refs/agent/runs refs/heads/agent/ 2>/dev/null |
                    string replace -r '^refs/(agent/runs|heads)/' ''
        end
    end
end

complete -c git-agent -f -a '(__git_agent_complete)'
