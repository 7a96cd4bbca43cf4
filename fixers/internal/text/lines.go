package text

import "strings"

// BOM is the byte order mark that some editors put at the start of a UTF-8 file.
const BOM = "\ufeff"

// Line returns the number, from 1, of the line that holds the offset.
func Line(content string, offset int) int {
	return 1 + strings.Count(content[:offset], "\n")
}

// LineStart returns where the line that holds the offset begins, after any byte order mark.
func LineStart(content string, offset int) int {
	start := strings.LastIndexByte(content[:offset], '\n') + 1
	if start == 0 && strings.HasPrefix(content[:offset], BOM) {
		return len(BOM)
	}
	return start
}

// LineEnd returns where the line that holds the offset ends, before its line break.
func LineEnd(content string, offset int) int {
	length := strings.IndexByte(content[offset:], '\n')
	if length < 0 {
		return len(content)
	}
	return offset + len(strings.TrimSuffix(content[offset:offset+length], "\r"))
}

// NextLine returns where the line after the offset begins, or the length of the content.
func NextLine(content string, offset int) int {
	if length := strings.IndexByte(content[offset:], '\n'); length >= 0 {
		return offset + length + 1
	}
	return len(content)
}

// Indent returns the blanks that begin the line that holds the offset.
func Indent(content string, offset int) string {
	line := content[LineStart(content, offset):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// EOL returns the line break in use at the offset.
func EOL(content string, offset int) string {
	end := NextLine(content, offset)
	if !strings.HasSuffix(content[:end], "\n") {
		end = strings.LastIndexByte(content, '\n') + 1
	}
	if strings.HasSuffix(content[:end], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// InsertLines adds lines, separated by "\n", below the line that holds the offset.
// It follows the file's line breaks, and adds no final one where the file has none.
func InsertLines(path, content string, offset int, lines string) Edit {
	at := LineEnd(content, offset)
	return Edit{Path: path, Start: at, End: at, Text: strings.ReplaceAll("\n"+lines, "\n", EOL(content, offset))}
}
